package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
)

var (
	errRefused      = errors.New("the server does not know that secret")
	errUnacceptable = errors.New("the server will not take that message")
)

// link is the client's way to a hub.
type link struct {
	base, secret string
	client       *http.Client
}

func newLink(address string, allowHTTP bool) (link, error) {
	u, err := url.Parse(strings.TrimRight(strings.TrimSpace(address), "/"))
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" || u.User != nil || u.RawQuery+u.Fragment != "" {
		return link{}, errors.New("give the address of Errand's web page, such as https://errand.example.com")
	}
	u.Host = strings.ToLower(u.Host)
	if u.Scheme == "http" && !allowHTTP && u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback() {
		return link{}, fmt.Errorf("plain http would show the bridge's credential and results to the network; use https://%s, or pass --allow-http on a network that you trust", u.Host)
	}
	// A redirect could lead the credential to plain http.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return link{base: u.String(), client: &http.Client{CheckRedirect: stay, Timeout: pollTime + takeTime}}, nil
}

func (l link) post(ctx context.Context, path string, message, reply any) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, l.base+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+l.secret)
	request.Header.Set("Content-Type", "application/json")
	response, err := l.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized && response.Header.Get("WWW-Authenticate") == challenge:
		return errRefused
	case status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge:
		return fmt.Errorf("%w: %s", errUnacceptable, response.Status)
	case status != http.StatusOK:
		return fmt.Errorf("%s answered %s", request.URL, response.Status)
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxMessage)).Decode(reply); err != nil {
		return fmt.Errorf("%s did not answer as Errand does: %w", request.URL, err)
	}
	return nil
}
