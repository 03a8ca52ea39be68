package tools

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyWholeKnownAddressesFollowAPrivateRead(t *testing.T) {
	sources := Sources{Private: true}
	sources.Know(`Read Example.com, de.example.org/wiki/München and (a.example/x,b.example/y).
		See [this](https://c.example/Go_%28game%29#rules), **https://d.example/Go_(game)**! {"url":"http://e.example/?ids=1,2"} link:https://f.example/.`)
	for _, address := range []string{"https://example.com/", "EXAMPLE.com", "https://de.example.org/wiki/M%C3%BCnchen", "de.example.org/wiki/München",
		"a.example/x", "b.example/y", "https://c.example/Go_%28game%29", "https://d.example/Go_(game)", "http://e.example/?ids=1,2", "f.example"} {
		assert.True(t, sources.mayFetch(address), address)
	}
	for _, address := range []string{"", "example.co", "ample.com", "example.org", "example.com/a", "example.com?q=1", "de.example.org/wiki/M", "read"} {
		assert.False(t, sources.mayFetch(address), address)
	}
}
