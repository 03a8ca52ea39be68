package markup

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// parse reads GitHub's Markdown, less the constructs that hide text: with no parsers for HTML
// and for link definitions, both stay visible. The priorities are goldmark's own.
func parse(source []byte) ast.Node {
	spent := new(effort)
	return parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100),
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(shallow{parser.NewListParser()}, 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(shallow{parser.NewBlockquoteParser()}, 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(
			util.Prioritized(extension.NewTaskCheckBoxParser(), 0),
			util.Prioritized(metered{parser.NewCodeSpanParser(), spent}, 100),
			util.Prioritized(metered{parser.NewLinkParser(), spent}, 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300),
			util.Prioritized(metered{parser.NewEmphasisParser(), spent}, 500),
			util.Prioritized(doubleTildes{metered{extension.NewStrikethroughParser(), spent}}, 500),
			util.Prioritized(bareURLs{}, 999),
		),
		parser.WithParagraphTransformers(util.Prioritized(wholeTables{extension.NewTableParagraphTransformer()}, 200)),
	).Parse(text.NewReader(source))
}

// doubleTildes strikes through only between pairs of tildes, so "5~10 or 20~30" keeps its meaning.
type doubleTildes struct{ parser.InlineParser }

func (p doubleTildes) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	if line, _ := block.PeekLine(); !bytes.HasPrefix(line, []byte("~~")) {
		return nil
	}
	return p.InlineParser.Parse(parent, block, pc)
}

// wholeTables leaves a table as text if goldmark would drop a row's surplus cells,
// or would have to make up more cells than the table has bytes.
type wholeTables struct{ parser.ParagraphTransformer }

func (t wholeTables) Transform(node *ast.Paragraph, reader text.Reader, pc parser.Context) {
	columns, size := 0, 0
	for _, segment := range node.Lines().Sliced(0, node.Lines().Len()) {
		line := bytes.TrimSpace(segment.Value(reader.Source()))
		size += len(line)
		inner := bytes.TrimSuffix(bytes.TrimPrefix(line, []byte("|")), []byte("|"))
		cells := 1 + bytes.Count(inner, []byte("|")) - bytes.Count(inner, []byte(`\|`))
		switch {
		case columns == 0 && bytes.Contains(line, []byte("-")) && len(bytes.Trim(line, "|:- \t")) == 0:
			columns = cells
		case columns > 0 && cells > columns:
			return
		}
	}
	if columns > 0 && columns*node.Lines().Len() <= size {
		t.ParagraphTransformer.Transform(node, reader, pc)
	}
}
