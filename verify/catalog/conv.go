package catalog

var convOps []*Op
