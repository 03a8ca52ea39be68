// Package mailtest is a real SMTP server on loopback for tests. It takes mail only from a client that has signed in.
package mailtest

import (
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
	"github.com/stretchr/testify/require"
)

// Password is that of the user in a server's URL.
const Password = "made-up-mail-password"

// Mail is a mail that the server took, decoded.
type Mail struct {
	To            []string // of the envelope
	Header        mail.Header
	Subject, Body string
}

// Server is the SMTP server.
type Server struct {
	URL string

	inbox   chan Mail
	mu      sync.Mutex
	down    bool
	refused map[string]int
}

// New starts a server that stops when the test ends.
func New(t testing.TB) *Server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s := &Server{URL: "smtp://errand@" + listener.Addr().String(), inbox: make(chan Mail, 100), refused: map[string]int{}}
	server := smtp.NewServer(smtp.BackendFunc(s.greet))
	server.AllowInsecureAuth = true
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _, _ = server.Close(), listener.Close() })
	return s
}

// SetDown has the server turn every client away, or stop doing so.
func (s *Server) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

// Refuse answers mail for an address with an SMTP code; zero takes it again.
func (s *Server) Refuse(address string, code int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refused[address] = code
}

// Next waits for the next mail.
func (s *Server) Next(t testing.TB) Mail {
	t.Helper()
	select {
	case next := <-s.inbox:
		return next
	case <-time.After(30 * time.Second):
		require.FailNow(t, "no mail arrived")
		return Mail{}
	}
}

// Unread counts the mails that Next has yet to return.
func (s *Server) Unread() int { return len(s.inbox) }

func (s *Server) greet(*smtp.Conn) (smtp.Session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.down {
		return nil, &smtp.SMTPError{Code: 421, Message: "down for maintenance"}
	}
	return &session{server: s}, nil
}

type session struct {
	server   *Server
	signedIn bool
	to       []string
}

func (*session) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *session) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if s.signedIn = user == "errand" && password == Password; !s.signedIn {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (s *session) Mail(string, *smtp.MailOptions) error {
	if !s.signedIn {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (s *session) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.server.mu.Lock()
	defer s.server.mu.Unlock()
	if code := s.server.refused[to]; code != 0 {
		return &smtp.SMTPError{Code: code, Message: "not for this address"}
	}
	s.to = append(s.to, to)
	return nil
}

func (s *session) Data(r io.Reader) error {
	message, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	subject, err := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	if err != nil {
		return err
	}
	body, err := io.ReadAll(quotedprintable.NewReader(message.Body))
	if err == nil {
		s.server.inbox <- Mail{To: s.to, Header: message.Header, Subject: subject, Body: strings.ReplaceAll(string(body), "\r\n", "\n")}
	}
	return err
}

func (s *session) Reset()      { s.to = nil }
func (*session) Logout() error { return nil }
