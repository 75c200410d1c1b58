// Package api holds the parameter structs and enums of Ascend C. They are generated from the records of package table,
// and package ascend has an alias for each.
package api

//go:generate go run ./internal/gen ..
