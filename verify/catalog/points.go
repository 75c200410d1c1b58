package catalog

var pointOps []*Op
