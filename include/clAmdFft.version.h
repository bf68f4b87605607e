/* The version of the clAmdFft interface that clfft-rs implements. */

#ifndef CLAMDFFT_VERSION_H
#define CLAMDFFT_VERSION_H

#define clAmdFftVersionMajor 2
#define clAmdFftVersionMinor 0
#define clAmdFftVersionPatch 0

#endif
