package storage

import "time"

// NamedToken is an API token as its holder tells it from their others.
type NamedToken struct {
	Token
	Name   string
	UsedAt *time.Time
}

// TableName is GORM's hook.
func (NamedToken) TableName() string { return "tokens" }

// IssueAPIToken returns the secret of a person's new API token.
func (tx *Tx) IssueAPIToken(personID int64, name string) (string, error) {
	secret, err := tx.IssueToken(Token{Purpose: APIToken, PersonID: personID})
	if err != nil {
		return "", err
	}
	storable(&name)
	return secret, tx.validToken(APIToken, secret).Model(&NamedToken{}).Update("name", name).Error
}

// APIToken returns the token that a secret stands for.
func (tx *Tx) APIToken(secret string) (NamedToken, error) {
	return one[NamedToken](tx.validToken(APIToken, secret))
}

// APITokensOf returns a person's API tokens, newest first.
func (tx *Tx) APITokensOf(personID int64) ([]NamedToken, error) {
	return all[NamedToken](tx.db.Where("person_id = ? AND purpose = ?", personID, APIToken).Order("created_at DESC, hash"))
}

// NoteTokenUse stores that a token was used now.
func (tx *Tx) NoteTokenUse(hash string) error {
	return tx.db.Model(&NamedToken{}).Where("hash = ?", hash).Update("used_at", tx.Now).Error
}

// RevokeToken ends one token.
func (tx *Tx) RevokeToken(hash string) error { return tx.db.Delete(&Token{Hash: hash}).Error }
