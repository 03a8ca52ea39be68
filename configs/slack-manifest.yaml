# Errand's Slack app. At https://api.slack.com/apps choose Create New App, then From a manifest, and paste this file.
#
# As written it uses Socket Mode, which needs no public address:
#   SLACK_BOT_TOKEN  Install App, then the Bot User OAuth Token (xoxb-…)
#   SLACK_APP_TOKEN  Basic Information, then App-Level Tokens: make one with connections:write (xapp-…)
#
# For HTTP mode, change the four lines marked "HTTP mode", and set SLACK_SIGNING_SECRET (Basic Information)
# in place of SLACK_APP_TOKEN. Slack checks the events URL once Errand is running with that secret.
display_information:
  name: Errand
  description: Reminders, scheduled tasks and watches, asked for in your own words

features:
  bot_user:
    display_name: Errand
    always_online: true
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  slash_commands:
    - command: /errand
      description: Schedule something, or manage your jobs
      usage_hint: remind in 20m call back | jobs | new | help
      should_escape: true # channels arrive with their ids
      # url: https://errand.example.com/slack/commands # HTTP mode

oauth_config:
  scopes:
    bot:
      - commands
      - chat:write
      - app_mentions:read
      - users:read # time zones, and who is a full member
      - im:history
      - im:write
      # Replies in a job's thread. Slack sends every message of the channels that the bot is in;
      # Errand drops those that neither mention it nor are in a thread.
      - channels:history
      - groups:history
      - mpim:history
      # Whether the bot can post where a job is to report.
      - channels:read
      - groups:read
      - mpim:read
      - groups:write # a private channel of a job's own
      - files:read # files and audio clips sent to the bot
      - files:write # files and images in reports

settings:
  socket_mode_enabled: true # HTTP mode: false
  token_rotation_enabled: false
  org_deploy_enabled: false
  interactivity:
    is_enabled: true
    # request_url: https://errand.example.com/slack/actions # HTTP mode
  event_subscriptions:
    # request_url: https://errand.example.com/slack/events # HTTP mode
    bot_events:
      - app_mention
      - message.im
      - message.channels
      - message.groups
      - message.mpim
      - app_home_opened
      - user_change
      - member_joined_channel
      - channel_left
      - group_left
      - channel_archive
      - group_archive
      - channel_deleted
      - group_deleted
      - channel_id_changed
      - app_uninstalled
      - tokens_revoked
