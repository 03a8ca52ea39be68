package files

import (
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"errand/storage"
)

// Text returns a file's content as text, or false if it is binary. It is UTF-8 unless a byte order mark says otherwise.
func Text(file storage.File, data []byte) (string, bool) { return decode(file, data, unicode.UTF8) }

func decode(file storage.File, data []byte, from encoding.Encoding) (string, bool) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(from.NewDecoder()), data)
	text := string(decoded)
	return text, err == nil && file.MediaType != "application/pdf" && !strings.Contains(text, "\x00")
}
