package markup

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// bareURLs links the URLs in running text, and keeps emphasis and escapes out of them.
// goldmark's Linkify cuts a URL at an asterisk, a final underscore or a letter outside ASCII.
type bareURLs struct{}

func (bareURLs) Trigger() []byte { return []byte{':'} }

// Parse is called at the colon, when the scheme is already the end of the text before it.
func (bareURLs) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, at := block.PeekLine()
	before, isText := parent.LastChild().(*ast.Text)
	if !isText || before.Segment.Stop != at.Start || !bytes.HasPrefix(line, []byte("://")) || pc.IsInLinkLabel() {
		return nil
	}
	for _, scheme := range []string{"https", "http"} {
		if !bytes.HasSuffix(before.Value(block.Source()), []byte(scheme)) {
			continue
		}
		last := pc.LastDelimiter()
		length := urlLength(line, last != nil && last.Char == '_' && last.CanOpen)
		before.Segment.Stop -= len(scheme)
		block.Advance(length)
		return ast.NewAutoLink(ast.AutoLinkURL, ast.NewTextSegment(text.NewSegment(before.Segment.Stop, at.Start+length)))
	}
	return nil
}

// urlLength measures the URL that line continues with "://", less the punctuation of the sentence
// around it. A final underscore is the URL's unless it can close emphasis.
func urlLength(line []byte, afterUnderscore bool) int {
	end, brackets := len("://"), 0
	for i := end; i < len(line); {
		r, size := utf8.DecodeRune(line[i:])
		switch r {
		case '(', '[':
			brackets++
		case ')', ']':
			brackets--
		}
		if brackets < 0 || unicode.IsSpace(r) || strings.ContainsRune("<>\"`", r) ||
			r > unicode.MaxASCII && unicode.IsPunct(r) && !unicode.Is(unicode.Pd, r) || bytes.HasPrefix(line[i:], []byte("**")) {
			break
		}
		i += size
		if !strings.ContainsRune(`.,:;!?'*~\`, r) && (r != '_' || !afterUnderscore) {
			end = i
		}
	}
	return end
}
