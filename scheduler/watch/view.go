package watch

import (
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"io"
	"slices"
	"strings"
)

// What a snapshot keeps. Any change is noticed; these bound only how well it can be described.
const (
	maxKeptText = 256 << 10
	maxMarks    = 50_000
	maxClocks   = 16
	longLine    = 2000 // is compared sentence by sentence
)

// snapshot is the stored form of a view.
type snapshot struct {
	Digest string      `json:"digest"`
	Text   []byte      `json:"text"`  // the first lines, deflated, since every look loads them and few read them
	Marks  []byte      `json:"marks"` // four bytes for each line
	Clocks []clockLine `json:"clocks,omitempty"`
}

// clockLine is a line that showed the time of the look, which may have been chance.
type clockLine struct {
	Text   string `json:"text"`
	Around uint32 `json:"around"` // a mark of its other words
	Zone   int    `json:"zone"`   // minutes ahead of UTC
}

func (s snapshot) lines() []string {
	text, _ := io.ReadAll(flate.NewReader(bytes.NewReader(s.Text))) // without them an account only says less
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

func (s snapshot) marks() []uint32 {
	marks := make([]uint32, len(s.Marks)/4)
	for i := range marks {
		marks[i] = binary.BigEndian.Uint32(s.Marks[4*i:])
	}
	return marks
}

// view is a source's lines, reduced to what counts as a change.
type view struct {
	doc      *document
	lines    []line
	keys     []string // each line without its spacing and its volatile words
	digest   string
	clocks   []clockLine
	verbatim bool
	phrase   phrase // reused from line to line
}

func newView(doc *document, lines []line) *view {
	v := &view{doc: doc, lines: make([]line, 0, len(lines)), keys: make([]string, 0, len(lines))}
	v.add(lines)
	// Someone who selects nothing but a timestamp or a token means to watch it.
	if !slices.ContainsFunc(v.keys, func(key string) bool { return strings.ContainsFunc(key, isWordRune) }) && doc.selector != "" {
		v.lines, v.keys, v.verbatim = nil, nil, true
		v.add(lines)
	}
	v.sum()
	return v
}

func (v *view) add(lines []line) {
	for _, l := range lines {
		for rest := l.text; rest != ""; {
			end := len(rest)
			if len(l.text) > longLine && v.doc.kind != JSON {
				if stop := strings.Index(rest, ". "); stop >= 0 {
					end = stop + len(". ")
				}
			}
			if key := v.key(rest[:end]); key != "" {
				v.lines, v.keys = append(v.lines, line{rest[:end], l.heading, l.link}), append(v.keys, key)
			}
			rest = rest[end:]
		}
	}
}

func (v *view) key(text string) string {
	switch {
	case v.verbatim:
		return text
	case v.doc.kind != JSON:
		v.phrase.set(text)
		v.phrase.dropVolatile()
		return v.phrase.key()
	case isVolatileField(text):
		return ""
	}
	return text
}

// sum digests the keys as one text, so that where lines break does not matter.
func (v *view) sum() {
	hash := sha256.New()
	var text []byte
	for _, key := range v.keys {
		if text = appendUnspaced(text, key); len(text) > 4096 {
			hash.Write(text[:len(text)-1])
			text = append(text[:0], text[len(text)-1])
		}
	}
	hash.Write(text)
	v.digest = hex.EncodeToString(hash.Sum(nil)[:16])
}

// appendUnspaced keeps a space only between digits, where it tells "1 23" from "12 3".
func appendUnspaced(text []byte, word string) []byte {
	if len(text) > 0 && word != "" && isDigit(text[len(text)-1]) && isDigit(word[0]) {
		text = append(text, ' ')
	}
	return append(text, word...)
}

func mark(key string) uint32 { return crc32.ChecksumIEEE([]byte(key)) }

func (v *view) marks() []uint32 {
	marks := make([]uint32, min(len(v.keys), maxMarks))
	for i := range marks {
		marks[i] = mark(v.keys[i])
	}
	return marks
}

// stopClocks finds the lines that show the present time. One that did so at the old look too, in the
// same zone and among the same words, is a clock, and is set back to what it read then. Should that
// be chance, the change is seen at the next look, since the baseline keeps the old text.
func (v *view) stopClocks(old snapshot) {
	oldMarks := old.marks()
	for i := 0; i < len(v.lines) && len(v.clocks) < maxClocks; i++ {
		found, ok := v.phrase.findClock(v.lines[i].text, v.doc.Date)
		if !ok || v.doc.selector != "" && len(v.lines) == 1 && found.Around == mark("") {
			continue
		}
		for _, was := range old.Clocks {
			if was.Around != found.Around || was.Zone != found.Zone {
				continue
			}
			// In a timetable both times are there at both looks.
			if key := v.key(was.Text); !slices.Contains(v.keys, key) && !slices.Contains(oldMarks, mark(v.keys[i])) {
				v.lines[i].text, v.keys[i], found = was.Text, key, was
				break
			}
		}
		v.clocks = append(v.clocks, found)
	}
	v.sum()
}

func (v *view) snapshot() snapshot {
	s := snapshot{Digest: v.digest, Clocks: v.clocks}
	var text bytes.Buffer
	deflater, _ := flate.NewWriter(&text, flate.BestSpeed) // neither it nor a buffer can fail
	room := maxKeptText
	for _, l := range v.lines {
		if room -= len(l.text) + 1; room < 0 {
			break
		}
		_, _ = io.WriteString(deflater, l.text+"\n")
	}
	deflater.Close()
	s.Text = text.Bytes()
	for _, m := range v.marks() {
		s.Marks = binary.BigEndian.AppendUint32(s.Marks, m)
	}
	return s
}
