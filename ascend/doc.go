// Package ascend is a language for Ascend C tile kernels.
//
// A kernel is an ordinary Go function. [Trace] runs it once, with symbolic
// arguments, and records what it does. Package sim runs and checks the record.
//
// Go's own values, if and for take effect while the kernel is traced, as
// templates do in C++. What the device decides is written with [Scalar],
// [Var], [Builder.For], [Builder.While] and [Builder.If]. Calls have the names
// and the order of arguments that they have in Ascend C, template arguments first.
//
// Misuse makes Trace return an error with the file and line.
package ascend

//go:generate go run ./internal/typesdoc ../docs/ascend-types.md
