// Package fence gives tests memory between pages that fault, to catch stray accesses from assembly.
package fence
