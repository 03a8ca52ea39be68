package web

// PlatformState is how a chat platform stands on this node.
type PlatformState struct {
	Bot   string // its name there, if the platform has answered
	Fault string // why it is not connected, where waiting will not mend that
}
