package scheduler

import (
	"slices"
	"strings"

	"errand/configs"
)

// An address is a platform and one of its chats, as in "telegram:100" or "slack:C9". A person's
// account is the address of their direct chat. With a thread after it, it names a conversation.

// WebPlatform is the settings page, which shows messages but cannot bring them to anyone's attention.
const WebPlatform = "web"

// NewRoom is the room of a job that asks for a channel of its own.
const NewRoom = "new"

const jobConversationPrefix = "job:"

// Address joins a platform's name and one of its ids.
func Address(platform, id string) string { return platform + ":" + id }

// SplitAddress is the reverse of Address.
func SplitAddress(address string) (platform, id string) {
	platform, id, _ = strings.Cut(address, ":")
	return platform, id
}

// ConversationIn names the conversation in a chat, or in one of its threads.
func ConversationIn(chat, thread string) string {
	if thread == "" {
		return chat
	}
	return chat + ":" + thread
}

// SplitConversation is the reverse of ConversationIn.
func SplitConversation(conversation string) (chat, thread string) {
	platform, rest := SplitAddress(conversation)
	id, thread, _ := strings.Cut(rest, ":")
	return Address(platform, id), thread
}

// ConversationOf names a job's own conversation.
func ConversationOf(jobID string) string { return jobConversationPrefix + jobID }

// JobOfConversation is the reverse of ConversationOf.
func JobOfConversation(conversation string) (jobID string, ok bool) {
	return strings.CutPrefix(conversation, jobConversationPrefix)
}

// IsDirect reports whether an address is someone's direct chat.
func IsDirect(address string) bool {
	account, err := configs.ParseAccount(address)
	return err == nil && account == address
}

func platformOf(address string) string {
	platform, _ := SplitAddress(address)
	return platform
}

// preferred picks from a person's accounts: the one on a platform, else any that is a chat's.
func preferred(accounts []string, platform string) string {
	if i := slices.IndexFunc(accounts, func(a string) bool { return platformOf(a) == platform }); i >= 0 && platform != WebPlatform {
		return accounts[i]
	}
	return accounts[max(0, slices.IndexFunc(accounts, func(a string) bool { return platformOf(a) != WebPlatform }))]
}

// ChatAccounts leaves out the web page's account, on which nobody can be reached.
func ChatAccounts(accounts []string) []string {
	return slices.DeleteFunc(slices.Clone(accounts), func(account string) bool { return platformOf(account) == WebPlatform })
}
