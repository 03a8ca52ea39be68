package telegramtest

import (
	"bytes"
	"fmt"
	"image"
	_ "image/jpeg" // Telegram looks at a photo before it takes it
	_ "image/png"
	"io"
	"net/http"
	"strings"
	"testing"
)

// Upload is a file that the bot sent.
type Upload struct {
	Name  string
	Data  []byte
	Photo bool // shown as an image rather than offered as a document
}

// SendFile has a user send a document in their private chat.
func (s *Server) SendFile(user int64, name string, data []byte, caption string) {
	s.SendFileIn(user, user, name, data, caption)
}

// SendFileIn has a user send a document in a chat.
func (s *Server) SendFileIn(user, chat int64, name string, data []byte, caption string) {
	defer s.change()()
	document := s.keep(data)
	document["file_name"] = name
	s.sendMedia(user, chat, "document", document, caption)
}

// SendPhoto has a user send a photo in their private chat. Telegram adds a thumbnail.
func (s *Server) SendPhoto(user int64, data []byte, caption string) {
	defer s.change()()
	small, full := s.keep([]byte("thumbnail")), s.keep(data)
	small["width"], small["height"], full["width"], full["height"] = 90, 60, 1280, 853
	s.sendMedia(user, user, "photo", []object{small, full}, caption)
}

// SendVoice has a user record a voice note in their private chat.
func (s *Server) SendVoice(user int64, data []byte) {
	defer s.change()()
	voice := s.keep(data)
	voice["duration"], voice["mime_type"] = 3, "audio/ogg"
	s.sendMedia(user, user, "voice", voice, "")
}

// AwaitUpload waits for the bot to send a file with that name, and returns the oldest such message.
func (s *Server) AwaitUpload(t testing.TB, name string) (found Message) {
	t.Helper()
	s.AwaitThat(t, "the file "+name, func() bool {
		for _, found = range s.Messages() {
			if found.Upload != nil && found.Upload.Name == name {
				return true
			}
		}
		return false
	})
	return found
}

func (s *Server) keep(data []byte) object {
	id := fmt.Sprint("file_", s.newID())
	s.files[id] = data
	return object{"file_id": id, "file_unique_id": id, "file_size": len(data)}
}

func (s *Server) sendMedia(user, chat int64, kind string, media any, caption string) {
	message := s.written(user, chat, 0, caption)
	delete(message, "text")
	delete(message, "entities")
	if message[kind] = media; caption != "" {
		message["caption"] = caption
	}
	s.push("message", message)
}

func (s *Server) getFile(id string) (any, *Fault) {
	data, known := s.files[id]
	switch {
	case !known:
		return nil, badRequest("invalid file_id")
	case len(data) > 20<<20:
		return nil, badRequest("file is too big")
	}
	return object{"file_id": id, "file_unique_id": id, "file_size": len(data), "file_path": "documents/" + id}, nil
}

// serveFile answers a download, whose method for Fail is "download". DropAnswer breaks it off halfway.
func (s *Server) serveFile(w http.ResponseWriter, filePath string) {
	fault := s.begin("download")
	s.mu.Lock()
	data, known := s.files[strings.TrimPrefix(filePath, "documents/")]
	s.mu.Unlock()
	switch {
	case fault.Status != 0:
		answer(w, nil, &fault)
	case !known:
		answer(w, nil, &Fault{Status: http.StatusNotFound})
	default:
		w.Header().Set("Content-Length", fmt.Sprint(len(data)))
		if fault.DropAnswer {
			data = data[:len(data)/2]
		}
		_, _ = w.Write(data)
	}
}

// takeUpload serves sendPhoto and sendDocument, whose file is in the field that kind names.
func (s *Server) takeUpload(chat int64, kind string, r *http.Request) (any, *Fault) {
	thread, refused := s.land(chat, number(r, "message_thread_id"))
	if refused != nil {
		return nil, refused
	}
	part, header, err := r.FormFile(kind)
	if err != nil {
		return nil, badRequest("there is no " + kind + " in the request")
	}
	defer part.Close()
	data, _ := io.ReadAll(part)
	if len(data) == 0 {
		return nil, badRequest("file must be non-empty")
	}
	if kind == "photo" {
		size, _, err := image.DecodeConfig(bytes.NewReader(data))
		if err != nil {
			return nil, badRequest("IMAGE_PROCESS_FAILED")
		}
		if size.Width+size.Height > 10000 || max(size.Width, size.Height) > 20*min(size.Width, size.Height) {
			return nil, badRequest("PHOTO_INVALID_DIMENSIONS")
		}
	}
	m := Message{ID: s.newID(), Chat: chat, Thread: thread, Upload: &Upload{Name: header.Filename, Data: data, Photo: kind == "photo"}}
	s.messages = append(s.messages, m)
	return s.wireSent(m), nil
}
