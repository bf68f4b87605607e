/* Gives the clFFT target something to compile. The transforms are in the shared library. */
const char clfft_rs_anchor[] = "clfft-rs";
