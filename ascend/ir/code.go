package ir

// A Code is a kind of operation.
type Code uint8

// The codes. Arithmetic takes scalars of one type, and follows C: quotients
// truncate, and unsigned integers wrap. And, Or, Xor and Not are logical for
// booleans, and bitwise for integers.
const (
	Invoke Code = iota // Op.Call, with an argument for each of its operands

	Plus
	Minus
	Times
	Quotient
	Remainder
	Least
	Greatest
	And
	Or
	Xor
	ShiftedLeft
	ShiftedRight
	Equal
	NotEqual
	Less
	LessEqual
	Greater
	GreaterEqual

	Negate
	Not
	Convert // static_cast of a scalar, or reinterpret_cast of a pointer
	Bitcast // a scalar's bits, as another type of the same width
	Choose  // Args[0] ? Args[1] : Args[2], for scalars, pointers or tensors
	Offset  // a pointer plus so many elements

	Construct // a struct from one argument for each field; nil leaves the default
	Collect   // an array of its arguments
	Member    // field or element Op.Field of Args[0]

	Declare // a variable that starts as Args[0]
	Load    // the present value of the variable Args[0]
	Store   // sets the variable Args[0] to Args[1]

	For       // for (Result = Args[0]; Result < Args[1]; Result += Args[2]) Regions[0], with a positive step
	While     // while (Regions[0]) Regions[1]; the first ends with Condition
	Condition // leaves the While unless Args[0]
	If        // if (Args[0]) Regions[0] else Regions[1]
	Break
	Continue
	Return
)

var codes = [...]struct{ name, operator string }{
	Invoke: {"invoke", ""}, Plus: {"add", "+"}, Minus: {"sub", "-"}, Times: {"mul", "*"},
	Quotient: {"div", "/"}, Remainder: {"rem", "%"}, Least: {"min", ""}, Greatest: {"max", ""},
	And: {"and", "&"}, Or: {"or", "|"}, Xor: {"xor", "^"}, ShiftedLeft: {"shl", "<<"}, ShiftedRight: {"shr", ">>"},
	Equal: {"eq", "=="}, NotEqual: {"ne", "!="}, Less: {"lt", "<"}, LessEqual: {"le", "<="},
	Greater: {"gt", ">"}, GreaterEqual: {"ge", ">="}, Negate: {"neg", "-"}, Not: {"not", "~"},
	Convert: {"convert", ""}, Bitcast: {"bitcast", ""}, Choose: {"choose", ""}, Offset: {"offset", "+"},
	Construct: {"construct", ""}, Collect: {"collect", ""}, Member: {"member", ""},
	Declare: {"var", ""}, Load: {"load", ""}, Store: {"store", ""},
	For: {"for", ""}, While: {"while", ""}, Condition: {"condition", ""}, If: {"if", ""},
	Break: {"break", ""}, Continue: {"continue", ""}, Return: {"return", ""},
}

func (c Code) String() string { return codes[c].name }

// Operator returns the code's C operator for integers, or "" if it has none.
func (c Code) Operator() string { return codes[c].operator }

// IsBinary reports whether c is arithmetic on two scalars, or a comparison.
func (c Code) IsBinary() bool { return Plus <= c && c <= GreaterEqual }

// IsComparison reports whether c compares two scalars.
func (c Code) IsComparison() bool { return Equal <= c && c <= GreaterEqual }

// IsPure reports whether c only makes a value from its arguments.
func (c Code) IsPure() bool { return Plus <= c && c <= Member }

// IsJump reports whether c ends its region.
func (c Code) IsJump() bool { return c >= Break }
