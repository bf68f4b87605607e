/* Gives the clFFT target something to compile. The transforms are in what cargo builds. */
const char clfft_rs_anchor[] = "clfft-rs";
