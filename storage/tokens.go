package storage

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"gorm.io/gorm"
)

// Purpose is the one thing that a token is good for.
type Purpose string

// The purposes of tokens.
const (
	LinkCode      Purpose = "link"
	WebhookToken  Purpose = "webhook"
	SignInLink    Purpose = "sign-in"
	Session       Purpose = "session"
	APIToken      Purpose = "api"
	CalendarToken Purpose = "calendar"
)

// Token is the hash of a secret that was shown once. It belongs to a person or to a job.
type Token struct {
	Hash      string `gorm:"primaryKey"`
	Purpose   Purpose
	PersonID  int64
	JobID     string
	ExpiresAt *time.Time
	CreatedAt time.Time
}

// IssueToken stores token under a new secret, which it returns.
func (tx *Tx) IssueToken(token Token) (secret string, err error) {
	secret = rand.Text()
	token.Hash = hashSecret(secret)
	return secret, tx.db.Create(&token).Error
}

// Token returns the unexpired token that a secret stands for.
func (tx *Tx) Token(purpose Purpose, secret string) (Token, error) {
	return one[Token](tx.validToken(purpose, secret))
}

// RedeemToken is Token for secrets that work once.
func (tx *Tx) RedeemToken(purpose Purpose, secret string) (Token, error) {
	token, err := tx.Token(purpose, secret)
	if err != nil {
		return token, err
	}
	deleted := tx.validToken(purpose, secret).Delete(&Token{})
	if deleted.Error == nil && deleted.RowsAffected == 0 {
		return Token{}, ErrNotFound
	}
	return token, deleted.Error
}

func (tx *Tx) validToken(purpose Purpose, secret string) *gorm.DB {
	return tx.db.Where("hash = ? AND purpose = ? AND (expires_at IS NULL OR expires_at > ?)", hashSecret(secret), purpose, tx.Now)
}

// RevokeTokensOf ends a person's tokens with the given purposes, or all of them.
func (tx *Tx) RevokeTokensOf(personID int64, purposes ...Purpose) error {
	query := tx.db.Where("person_id = ?", personID)
	if len(purposes) > 0 {
		query = query.Where("purpose IN ?", purposes)
	}
	return query.Delete(&Token{}).Error
}

// RevokeJobTokens ends a job's webhook tokens.
func (tx *Tx) RevokeJobTokens(jobID string) error {
	return tx.db.Where("job_id = ?", jobID).Delete(&Token{}).Error
}

// hashSecret ignores case, which secrets do not use and people retype freely.
func hashSecret(secret string) string {
	sum := sha256.Sum256([]byte(strings.ToUpper(strings.TrimSpace(secret))))
	return hex.EncodeToString(sum[:])
}
