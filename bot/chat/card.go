package chat

// Card is a message described once and drawn by each front end.
type Card struct {
	Blocks  []Block  `json:"blocks"`
	Buttons []Button `json:"buttons,omitempty"` // under the card's last part of text
	// Attachments follow the text, each as a part of its own.
	Attachments []Attachment `json:"-"`
}

// Style says how a block is drawn. Every style but Markdown shows its text exactly as given.
type Style string

// The styles of block.
const (
	Heading  Style = "heading"  // one bold line
	Plain    Style = "plain"    // a paragraph
	Markdown Style = "markdown" // untrusted Markdown: formatted, but never a ping, button, image or preview
	Field    Style = "field"    // "Label: Text"; it follows a heading or another field with no gap
	Code     Style = "code"     // monospace, for copying
	Note     Style = "note"     // small print
)

// Block is one paragraph of a card.
type Block struct {
	Style Style  `json:"style"`
	Label string `json:"label,omitempty"`
	Text  string `json:"text"`
}

// Button comes back as a Pressed event with its Action, which is at most 64 bytes.
type Button struct {
	Label  string `json:"label"`
	Action string `json:"action"`
	// OpensForm makes the adapter show Host.OpenForm's form instead. Platforms without forms leave it out.
	OpensForm bool `json:"opensForm,omitempty"`
}

// Text makes a card of one plain paragraph.
func Text(text string) Card {
	return Card{Blocks: []Block{{Style: Plain, Text: text}}}
}

// Add appends a block, unless its text is empty.
func (c *Card) Add(style Style, text string) {
	if text != "" {
		c.Blocks = append(c.Blocks, Block{Style: style, Text: text})
	}
}

// AddField appends a labelled line, unless its text is empty.
func (c *Card) AddField(label, text string) {
	if text != "" {
		c.Blocks = append(c.Blocks, Block{Style: Field, Label: label, Text: text})
	}
}
