package web

import "errand/storage"

const auditEntriesPerPage = 100

// AuditSection shows admins who changed what.
func AuditSection() Section {
	return Section{
		Nav:    Nav{Label: "Audit log", Path: "/audit", Icon: "audit", Who: Admins},
		Routes: []Route{{Pattern: "GET /audit", Who: Admins, Handle: showAudit}},
	}
}

func showAudit(r *Request) error {
	entries, err := r.Tx.AuditLog(r.Number("before"), auditEntriesPerPage+1)
	if err != nil {
		return err
	}
	entries, paging := Newest(r, entries, auditEntriesPerPage, func(entry storage.NamedAuditEntry) int64 { return entry.ID })
	return r.Render("audit", struct {
		Entries []storage.NamedAuditEntry
		Paging  Paging
	}{entries, paging})
}
