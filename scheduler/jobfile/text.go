package jobfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const largestJob = 1 << 20

// readText honours the byte order mark that Windows editors write, and refuses text in no Unicode encoding.
func readText(path string, limitMB int) (string, error) {
	largestFile := int64(limitMB) << 20
	errTooLarge := fmt.Errorf("the limit on a job file is %d MB; --limit-mb changes it", limitMB)
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if info.Size() > largestFile {
		return "", errTooLarge
	}
	var text strings.Builder
	text.Grow(int(info.Size()))
	_, err = io.Copy(&text, io.LimitReader(transform.NewReader(file, unicode.BOMOverride(encoding.UTF8Validator)), largestFile+1))
	switch {
	case errors.Is(err, encoding.ErrInvalidUTF8):
		return "", fmt.Errorf("line %d is not UTF-8; save the file in that encoding", lastLine(text.String()))
	case int64(text.Len()) > largestFile:
		return "", errTooLarge
	}
	return text.String(), err
}

func checkSyntax(text string) error {
	err := json.Unmarshal([]byte(text), new(anyJSON))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d is not valid JSON: %w", lastLine(text[:max(0, syntax.Offset-1)]), err)
	}
	return err
}

// anyJSON takes any value, and keeps nothing.
type anyJSON struct{}

func (*anyJSON) UnmarshalJSON([]byte) error { return nil }

func lastLine(text string) int { return 1 + strings.Count(text, "\n") }
