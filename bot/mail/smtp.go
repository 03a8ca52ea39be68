package mail

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"

	"errand/configs"
)

// smtpTimeout bounds connecting, and then each mail.
const smtpTimeout = 20 * time.Second

// Check connects to the server and signs in, and sends nothing.
func Check(ctx context.Context, settings configs.Mail) error {
	client, err := connect(ctx, settings)
	if err != nil {
		return err
	}
	return client.Close()
}

func connect(ctx context.Context, settings configs.Mail) (*gomail.Client, error) {
	server, err := url.Parse(settings.SMTPURL)
	if err != nil || server.Hostname() == "" {
		return nil, errors.New("no SMTP server is set up")
	}
	port, policy := 587, policyFor(server)
	options := []gomail.Option{gomail.WithTimeout(smtpTimeout), gomail.WithTLSPolicy(policy)}
	if server.Scheme == "smtps" {
		port, options = 465, append(options, gomail.WithSSL())
	}
	if given, err := strconv.Atoi(server.Port()); err == nil {
		port = given
	}
	if user := server.User.Username(); user != "" {
		auth := gomail.SMTPAuthAutoDiscover
		if policy == gomail.NoTLS {
			auth = gomail.SMTPAuthPlainNoEnc
		}
		options = append(options, gomail.WithSMTPAuth(auth), gomail.WithUsername(user), gomail.WithPassword(settings.SMTPPassword))
	}
	client, err := gomail.NewClient(server.Hostname(), append(options, gomail.WithPort(port))...)
	if err != nil {
		return nil, err
	}
	return client, client.DialWithContext(ctx)
}

// policyFor lets no password cross a network in the clear. A relay on this machine needs no
// encryption, and seldom has a certificate that could be verified.
func policyFor(server *url.URL) gomail.TLSPolicy {
	address, _ := netip.ParseAddr(server.Hostname())
	switch {
	case server.Scheme == "smtps":
		return gomail.TLSMandatory
	case address.IsLoopback() || strings.EqualFold(server.Hostname(), "localhost"):
		return gomail.NoTLS
	case server.User.Username() != "":
		return gomail.TLSMandatory
	}
	return gomail.TLSOpportunistic
}

// letter is a mail in plain text.
type letter struct{ to, subject, body string }

func (m *Mailer) send(client *gomail.Client, from string, l letter) error {
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	if err := errors.Join(message.From(from), message.To(l.to)); err != nil {
		return err
	}
	message.Subject(strings.Join(strings.Fields(l.subject), " "))
	message.SetDateWithValue(m.Store.Now())
	message.SetGenHeader("Auto-Submitted", "auto-generated") // so that no out-of-office reply comes back
	message.SetBodyString(gomail.TypeTextPlain, l.body)
	if err := client.Send(message); !message.IsDelivered() {
		return err
	}
	return nil
}

// refusalIn returns the server's refusal of one mail, or nil if the fault would meet any mail.
func refusalIn(err error) *gomail.SendError {
	if refusal, ok := errors.AsType[*gomail.SendError](err); ok && refusal.ErrorCode() != 0 && refusal.Reason != gomail.ErrSMTPMailFrom {
		return refusal
	}
	return nil
}

// explain words a refusal for a member, who is shown nothing of the server.
func explain(refusal *gomail.SendError) string {
	if refusal.Reason == gomail.ErrSMTPRcptTo {
		return fmt.Sprintf("The mail server did not take that address (code %d).", refusal.ErrorCode())
	}
	return fmt.Sprintf("The mail server did not take the mail (code %d).", refusal.ErrorCode())
}
