// The runner makes this locale, in which numbers have a decimal comma and grouped digits.
#include <clocale>
#include <locale>

#include "job.h"

TEST(the_locale_does_not_reach_the_kernels) {
#ifdef _WIN32
    // MinGW's C++ library knows no locale but "C".
    CHECK(std::setlocale(LC_ALL, "German"));
#else
    std::locale::global(std::locale("de_DE"));
#endif
    EQUAL(*std::localeconv()->decimal_point, ',');
    RUN_JOB(backward(prepare(line_plan(32))));
    RUN_JOB(backward(prepare(line_plan(8192))));
}
