package catalog

// An Algorithm is one way in which a backend can run a call.
type Algorithm struct {
	ID        string `json:"id"`                 // for Call.Algorithm, as in eng28{k2=3}
	Name      string `json:"name,omitempty"`     // for people
	Workspace int64  `json:"workspace"`          // bytes
	Declined  string `json:"declined,omitempty"` // why it cannot run this call
}
