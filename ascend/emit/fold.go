package emit

import (
	"slices"
	"strings"

	"github.com/opkiln/opkiln/ascend/internal/cpp"
	"github.com/opkiln/opkiln/ascend/ir"
)

// The calls that change nothing. All others stay statements, in their order.

func isView(c *ir.Call) bool {
	return c == ir.LocalFrom || c == ir.GlobalFrom || c == ir.ReinterpretCast
}

func isQuery(c *ir.Call) bool {
	return c == ir.LocalGetValue || c == ir.GlobalGetValue || c == ir.VacantInQue || c == ir.HasTensorInQue || c == ir.HasIdleBuffer
}

func isCoreKind(c *ir.Call) bool { return c == ir.IsCubeCore || c == ir.IsVectorCore }

// isPlace is for the calls that get a variable, because C++ gives them a wider type than the IR.
func isPlace(c *ir.Call) bool {
	return c == ir.GetBlockIdx || c == ir.GetBlockNum || c == ir.GetSubBlockIdx || c == ir.GetSubBlockNum || c == ir.GetTaskRatio
}

// maxNesting is how many operators deep an expression may be.
const maxNesting = 5

// A use is an argument of an operation.
type use struct {
	op  *ir.Op
	arg int
}

// operand returns the description of a call's argument, or nil.
func (u use) operand() *ir.Operand {
	if u.op.Call == nil {
		return nil
	}
	return &u.op.Call.Operands[u.arg]
}

// A layout says which operations are printed, and which of those inside the expression that uses them.
type layout struct {
	live   map[*ir.Op]bool
	folded map[*ir.Op]bool
	uses   map[*ir.Value][]use

	start, end map[*ir.Op]int      // places in source order; end is past the operation's regions
	changes    map[*ir.Value][]int // where a variable or a tensor's handle changes; for nil, where anything else does
	depth      map[*ir.Op]int
	region     map[*ir.Op]*ir.Region
}

func layOut(k *ir.Kernel) *layout {
	l := &layout{
		live: map[*ir.Op]bool{}, folded: map[*ir.Op]bool{}, uses: map[*ir.Value][]use{},
		start: map[*ir.Op]int{}, end: map[*ir.Op]int{}, changes: map[*ir.Value][]int{}, depth: map[*ir.Op]int{},
		region: map[*ir.Op]*ir.Region{},
	}
	ops := slices.Collect(k.Body.All())
	l.markLive(ops)
	l.number(k.Body)
	for _, op := range slices.Backward(ops) {
		if l.live[op] && op.Result != nil {
			l.fold(op)
		}
	}
	return l
}

func hasEffect(op *ir.Op) bool {
	c := op.Call
	return c != nil && !isView(c) && !isQuery(c) && !isCoreKind(c) && !isPlace(c)
}

// markLive keeps effects and control flow, and all that they need.
func (l *layout) markLive(ops []*ir.Op) {
	var work []*ir.Op
	stores := map[*ir.Value][]*ir.Op{}
	for _, op := range ops {
		if op.Code == ir.Store {
			stores[op.Args[0]] = append(stores[op.Args[0]], op)
		} else if hasEffect(op) || op.Code >= ir.For {
			work = append(work, op)
		}
	}
	for len(work) > 0 {
		op := work[len(work)-1]
		work = work[:len(work)-1]
		if l.live[op] {
			continue
		}
		l.live[op] = true
		work = append(work, stores[op.Result]...)
		for _, arg := range op.Args {
			if arg != nil && arg.Def != nil {
				work = append(work, arg.Def)
			}
		}
	}
}

func (l *layout) number(r *ir.Region) {
	for _, op := range r.Ops {
		if !l.live[op] {
			continue
		}
		at := len(l.start)
		l.start[op], l.region[op] = at, r
		if hasEffect(op) {
			l.changes[nil] = append(l.changes[nil], at)
		}
		for i, arg := range op.Args {
			if arg == nil {
				continue
			}
			l.uses[arg] = append(l.uses[arg], use{op, i})
			if op.Code == ir.Store && i == 0 || (use{op, i}).mayRebind() {
				l.changes[arg] = append(l.changes[arg], at)
			}
		}
		for _, inner := range op.Regions {
			l.number(inner)
		}
		l.end[op] = len(l.start)
	}
}

// mayRebind reports whether a call takes a tensor for the sake of its handle, as SetGlobalBuffer does.
func (u use) mayRebind() bool {
	return hasEffect(u.op) && u.op.Args[u.arg].Type.IsTensor() && u.operand().Access == 0
}

// needsObject reports whether a call may take the argument's address, or change it.
func (u use) needsObject() bool {
	return u.mayRebind() || u.op.Call != nil && strings.Contains(u.op.Call.Cpp, "&$"+u.operand().Name)
}

func (l *layout) isTemplateArgument(v *ir.Value) bool {
	return slices.ContainsFunc(l.uses[v], func(u use) bool { return u.op.Call != nil && u.operand().Template })
}

// fold decides on op after all that use it, and moves its start to where it is computed.
func (l *layout) fold(op *ir.Op) {
	v, uses := op.Result, l.uses[op.Result]
	if op.Code == ir.Member {
		// A struct never changes, so its members can be read wherever they are needed.
		l.folded[op] = v.Name == op.Args[0].Type.Fields[op.Field].Name || v.Type.Kind == ir.ArrayKind
		return
	}
	if len(uses) != 1 || v.Name != "" || v.Region != l.region[uses[0].op] || uses[0].needsObject() {
		return
	}
	user := uses[0].op
	at := l.start[user]
	if user.Code == ir.For && uses[0].arg > 0 {
		at = l.end[user] // the bound and the step are computed on every turn
	}
	if user.Code == ir.Member || l.depth[user] >= maxNesting || !l.canWait(op, user, at) {
		return
	}
	l.folded[op], l.start[op], l.depth[op] = true, at, l.depth[user]
	if op.Code != ir.Convert && op.Code != ir.Construct {
		l.depth[op]++
	}
}

// canWait reports whether op has the same result and effect if it is computed at a later place.
func (l *layout) canWait(op, user *ir.Op, at int) bool {
	unchanged := func(v *ir.Value) bool {
		i, _ := slices.BinarySearch(l.changes[v], l.start[op]+1)
		return i == len(l.changes[v]) || l.changes[v][i] >= at
	}
	if slices.ContainsFunc(op.Args, func(arg *ir.Value) bool { return arg != nil && !unchanged(arg) }) {
		return false
	}
	switch {
	case op.Code == ir.Construct:
		plan := l.plan(op)
		return plan.Preset != "" || !l.isTemplateArgument(op.Result) && plan.Assigns == nil && len(plan.Args) < cpp.LongForm
	case op.Code != ir.Invoke:
		return op.Code == ir.Load || op.Code.IsPure() && op.Code != ir.Collect
	case isQuery(op.Call):
		return unchanged(nil)
	case isView(op.Call), isCoreKind(op.Call):
		return true
	}
	takesWhole := user.Code == ir.If || user.Code == ir.Condition || user.Code == ir.Store || user.Code == ir.Declare
	return takesWhole && at == l.start[op]+1 && !cpp.Declares(op.Call)
}

func (l *layout) plan(op *ir.Op) cpp.Plan {
	return cpp.PlanOf(op.Result.Type, op.Args, l.isTemplateArgument(op.Result))
}

// isSystemWorkspace reports whether v is a parameter that serves only Matmul's messages, which the compiler then sets up.
func (l *layout) isSystemWorkspace(v *ir.Value) bool {
	uses := l.uses[v]
	return v.Def == nil && v.Type.Kind == ir.PointerKind && len(uses) == 1 && uses[0].op.Name() == "REGIST_MATMUL_OBJ"
}
