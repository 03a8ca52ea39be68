package models

// Tab lets an answer be passed on before its cost is recorded. Until Settle, or the payer's next
// request, the request keeps its reservation. One goroutine uses it at a time.
type Tab struct{ open func() }

// Settle records the cost of the latest answer, if that is still to do.
func (t *Tab) Settle() {
	if t != nil && t.open != nil {
		record := t.open
		t.open = nil
		record()
	}
}
