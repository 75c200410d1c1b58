// Package schema holds the messages of a case file, generated from the files under proto.
//
// On the wire and in text they are compatible with every MLU-OPS schema since December 2022,
// including the messages that MLU-OPS has since removed.
package schema

//go:generate go run -C gen . ..
