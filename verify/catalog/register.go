package catalog

// register adds records to a family, from the init function of their file.
func register(family string, ops ...*Op) {
	families := map[string][]*Op{family: ops}
	for _, op := range all {
		families[op.Family] = append(families[op.Family], op)
	}
	all = assemble(families)
}
