/* The version of the clFFT interface that clfft-rs implements. */

#ifndef CLFFT_VERSION_H
#define CLFFT_VERSION_H

#define clfftVersionMajor 2
#define clfftVersionMinor 14
#define clfftVersionPatch 0

#endif
