//go:build linux

package faults

import (
	"bytes"
	"database/sql"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/require"
)

// postgres is a server of the test's own, which it may crash. It listens only in its own folder.
type postgres struct {
	t        *testing.T
	programs string
	folder   string
	account  *syscall.Credential // nil unless the test runs as root, which PostgreSQL refuses
	server   *exec.Cmd
	log      bytes.Buffer
	disk     *smallDisk // holds the tables; nil where the test may not mount one
}

func newPostgres(t *testing.T) *postgres {
	if os.Getenv("ERRAND_TEST_DATABASE_URL") == "" {
		t.Skip("set ERRAND_TEST_DATABASE_URL to run this test on PostgreSQL")
	}
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil {
		found = []string{onPath}
	}
	if len(found) == 0 {
		t.Skip("this test starts its own PostgreSQL, and needs initdb on the PATH")
	}
	// The folders of t.TempDir are closed to other users, and too long for a socket's name.
	folder, err := os.MkdirTemp("", "errand-pg")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(folder)) })
	p := &postgres{t: t, programs: filepath.Dir(slices.Max(found)), folder: folder, account: unprivileged(t)}

	tables := filepath.Join(folder, "tables")
	require.NoError(t, os.Mkdir(tables, 0o700))
	p.disk = mountSmallDisk(t, tables)
	if p.account != nil {
		for _, path := range []string{folder, tables} {
			require.NoError(t, os.Chown(path, int(p.account.Uid), int(p.account.Gid)))
		}
	}
	output, err := p.command("initdb", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-sync", "data").CombinedOutput()
	require.NoError(t, err, "%s", output)
	t.Cleanup(func() { p.stop(syscall.SIGQUIT) })
	p.start()
	require.NoError(t, p.execute("CREATE TABLESPACE small LOCATION '"+tables+"'"))
	require.NoError(t, p.execute("CREATE DATABASE errand TABLESPACE small"))
	return p
}

func unprivileged(t *testing.T) *syscall.Credential {
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	require.NoError(t, err)
	uid, _ := strconv.ParseUint(nobody.Uid, 10, 32)
	gid, _ := strconv.ParseUint(nobody.Gid, 10, 32)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func (p *postgres) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(p.programs, program), args...)
	command.Dir, command.Env = p.folder, []string{"LC_ALL=C"}
	command.SysProcAttr = &syscall.SysProcAttr{Credential: p.account, Pdeathsig: syscall.SIGQUIT}
	return command
}

func (p *postgres) url(database string) string {
	return "postgres:///" + database + "?user=postgres&port=5432&host=" + url.QueryEscape(p.folder)
}

func (p *postgres) execute(statement string) error {
	db, err := sql.Open("pgx", p.url("postgres"))
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.Exec(statement)
	return err
}

func (p *postgres) start() {
	p.log.Reset()
	p.server = p.command("postgres", "-D", "data", "-k", p.folder, "-c", "listen_addresses=", "-c", "shared_buffers=32MB")
	p.server.Stderr = &p.log
	require.NoError(p.t, p.server.Start())
	if !eventually(pollPause, func() bool { return p.execute("SELECT 1") == nil }) {
		p.stop(syscall.SIGQUIT)
		require.FailNow(p.t, "PostgreSQL did not start", p.log.String())
	}
}

// stop shuts down in good order on SIGINT. After SIGQUIT the next start must recover from the log.
func (p *postgres) stop(signal syscall.Signal) {
	if p.server != nil && p.server.Process != nil {
		_ = p.server.Process.Signal(signal)
		_ = p.server.Wait()
		p.server = nil
	}
}
