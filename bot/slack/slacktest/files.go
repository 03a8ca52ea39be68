package slacktest

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"testing"
)

// Upload is a file that the app shared.
type Upload struct {
	Name string
	Data []byte
}

// File is a file that a user shares.
type File struct {
	Name  string
	Data  []byte
	Voice bool   // an audio clip recorded in Slack
	Link  string // the address of a file that is stored elsewhere
}

type wireFile struct {
	ID       string `json:"id"`
	Name     string `json:"name,omitempty"`
	Size     int    `json:"size,omitempty"`
	Subtype  string `json:"subtype,omitempty"`
	External bool   `json:"is_external,omitempty"`
	URL      string `json:"url_private,omitempty"`
}

type storedFile struct {
	wireFile
	data   []byte
	shared bool
}

// SendFiles has a user share files with the bot in their direct chat, and returns their message.
func (s *Server) SendFiles(t testing.TB, user, text string, files ...File) Message {
	t.Helper()
	return s.SendFilesIn(t, user, user, text, files...)
}

// SendFilesIn has a user share files in a channel. "@Errand" in the text mentions the bot.
func (s *Server) SendFilesIn(t testing.TB, user, channel, text string, files ...File) Message {
	t.Helper()
	var shared []wireFile
	s.mu.Lock()
	for _, file := range files {
		wire := wireFile{ID: s.newID("F"), Name: file.Name, Size: len(file.Data), External: file.Link != "", URL: file.Link}
		if file.Voice {
			wire.Subtype = "slack_audio"
		}
		if !wire.External {
			wire.URL = s.url + "/files/" + wire.ID
		}
		s.files[wire.ID], shared = &storedFile{wireFile: wire, data: file.Data, shared: true}, append(shared, wire)
	}
	s.unlock()
	return s.write(t, user, Message{Channel: channel, Text: text}, shared...)
}

// AwaitUpload waits for the app to share a file with that name, and returns the oldest such message.
func (s *Server) AwaitUpload(t testing.TB, name string) Message {
	t.Helper()
	return s.AwaitMatch(t, func(m Message) bool { return m.Upload != nil && m.Upload.Name == name })
}

func (s *Server) fileInfo(c call) answer {
	if file := s.files[c.File]; file != nil {
		return answer{File: &file.wireFile}
	}
	return refuse("file_not_found")
}

// serveFile answers a download, whose method for Fail is "download". LoseAnswer breaks it off halfway.
func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	fault := s.faultFor("download")
	s.mu.Lock()
	file := s.files[r.PathValue("id")]
	s.mu.Unlock()
	switch {
	case fault.Status != 0:
		w.WriteHeader(fault.Status)
	case file == nil || r.Header.Get("Authorization") != "Bearer "+BotToken:
		http.Redirect(w, r, "/?redir="+r.URL.Path, http.StatusFound)
	default:
		data := file.data
		w.Header().Set("Content-Length", strconv.Itoa(len(data)))
		if fault.LoseAnswer {
			data = data[:len(data)/2]
		}
		_, _ = w.Write(data)
	}
}

func (s *Server) beginUpload(c call) answer {
	size, _ := strconv.Atoi(c.Length)
	if c.Filename == "" || size == 0 {
		return refuse("missing_argument")
	}
	id := s.newID("F")
	s.files[id] = &storedFile{ID: id, Name: c.Filename, Size: size}
	return answer{FileID: id, UploadURL: s.url + "/upload/" + id}
}

func (s *Server) takeUpload(w http.ResponseWriter, r *http.Request) {
	var data []byte
	part, _, err := r.FormFile("file")
	if err == nil {
		defer part.Close()
		data, err = io.ReadAll(part)
	}
	s.mu.Lock()
	defer s.unlock()
	file := s.files[r.PathValue("id")]
	if err != nil || file == nil || file.Size != len(data) {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	file.data = data
	_, _ = io.WriteString(w, "OK - "+strconv.Itoa(len(data)))
}

func (s *Server) completeUpload(c call) answer {
	var files []wireFile
	chat := chatID(c.ChannelID)
	if json.Unmarshal([]byte(c.Files), &files) != nil || len(files) != 1 || c.ChannelID != wireID(chat) { // it takes no user's id
		return refuse("invalid_arguments")
	}
	file := s.files[files[0].ID]
	if file == nil || file.data == nil || file.shared {
		return refuse("file_not_found")
	}
	if code := s.closed(chat); code != "" {
		return refuse(code)
	}
	m := Message{Channel: chat, TS: s.newStamp(), Upload: &Upload{Name: file.Name, Data: file.data}}
	if s.stamps[place{chat, c.Thread}] {
		m.Thread = c.Thread
	}
	file.shared, s.stamps[place{chat, m.TS}], s.messages = true, true, append(s.messages, m)
	return answer{Files: files}
}
