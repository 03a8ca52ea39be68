package markup

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// goldmark takes quadratic time over deep nesting and over marks that never close: a minute and more
// for 100 KB. Past these bounds, which no real report nears, the marks simply stay in the text.
const (
	deepestNesting = 24 // a list takes two levels, itself and its item
	mostSteps      = 10_000_000
)

// shallow opens no block deeper than deepestNesting.
type shallow struct{ parser.BlockParser }

func (p shallow) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for node := parent; node != nil; node = node.Parent() {
		depth++
	}
	if depth > deepestNesting {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, pc)
}

// effort estimates the steps that the inline parsers may have spent on one document.
type effort struct {
	steps int
	block ast.Node
	marks int // met so far in block
}

// metered stops parsing once the document has had its share of effort.
type metered struct {
	parser.InlineParser
	*effort
}

func (m metered) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	if m.steps > mostSteps {
		return nil
	}
	if m.block != parent {
		m.block, m.marks = parent, 0
	}
	m.marks++
	m.steps += m.marks // a mark may be compared with each one before it

	line, at := block.PeekLine()
	searches := line[0] == '`' || bytes.HasPrefix(line, []byte("]("))
	node := m.InlineParser.Parse(parent, block, pc)
	if searches && (node == nil || node.Kind() == ast.KindText) { // a vain search for the end may have read the whole block
		m.steps += parent.Lines().At(parent.Lines().Len()-1).Stop - at.Start
	}
	return node
}

func (m metered) CloseBlock(parent ast.Node, block text.Reader, pc parser.Context) {
	if closer, is := m.InlineParser.(parser.CloseBlocker); is {
		closer.CloseBlock(parent, block, pc)
	}
}
