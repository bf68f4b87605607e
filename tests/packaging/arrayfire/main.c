int run_backend(void);

int main(void) { return run_backend(); }
