package catalog

var samplingOps []*Op
