package catalog

var fftOps []*Op
