// Package plain has a twin of each parameter struct of package api, for code that reads fields once they have values.
//
// Each twin is decoded from one word for each leaf of the struct's record. A word holds an integer, bool or enumerator as
// its number, and a floating-point value or an element as its bits. Decoding cuts a number to the width of its field, as C
// does. Integers of up to 32 bits then become int; a half, an element, a tensor and a handle stay bits.
package plain
