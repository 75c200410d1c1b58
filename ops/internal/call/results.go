package call

// Results is Call.Result for a struct of tensors.
func Results[R any](c *Call, dst R) (R, error) {
	if c.Failed() {
		var none R
		return none, c.err
	}
	return dst, nil
}
