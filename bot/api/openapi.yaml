openapi: 3.1.0
info:
  title: Errand
  version: "1"
  description: >-
    Jobs, their proposals and their runs. A token acts as the person who made it. Someone else's
    private job answers like one that does not exist, except to admins, who get its timing and state.
servers:
  - url: /api/v1
security:
  - token: []

paths:
  /jobs:
    get:
      operationId: listJobs
      summary: List the jobs that you may see, newest first
      parameters:
        - { name: state, in: query, description: By default all but ended and removed jobs, schema: { $ref: "#/components/schemas/JobState" } }
        - { name: kind, in: query, schema: { $ref: "#/components/schemas/Kind" } }
        - { name: whose, in: query, schema: { type: string, enum: [mine] } }
        - { name: q, in: query, description: "Part of a name, or a whole id", schema: { type: string } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200": { description: A page, content: { application/json: { schema: { $ref: "#/components/schemas/JobList" } } } }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: createJob
      summary: Make a job of your own
      description: One that needs a press has the state proposed, and the answer names its proposal.
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/NewJob" } } } }
      responses:
        "201": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Error" }
  /jobs/{id}:
    parameters: [$ref: "#/components/parameters/job"]
    get:
      operationId: getJob
      summary: Get a job, also one that has ended or was removed
      responses:
        "200": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Error" }
    patch:
      operationId: patchJob
      summary: Change the fields that are given
      description: Null clears a field. With 202 the job is as it was, and the change waits as the proposal that the answer names.
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/JobPatch" } } } }
      responses:
        "200": { $ref: "#/components/responses/Job" }
        "202": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deleteJob
      summary: Remove a job, and keep its runs
      responses:
        "204": { description: Removed }
        default: { $ref: "#/components/responses/Error" }
  /jobs/{id}/restore:
    parameters: [$ref: "#/components/parameters/job"]
    post:
      operationId: restoreJob
      summary: Undo a removal
      responses:
        "200": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Error" }
  /jobs/{id}/pause:
    parameters: [$ref: "#/components/parameters/job"]
    post:
      operationId: pauseJob
      summary: Pause a job
      responses:
        "200": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Error" }
  /jobs/{id}/resume:
    parameters: [$ref: "#/components/parameters/job"]
    post:
      operationId: resumeJob
      summary: Resume a job from its next time
      responses:
        "200": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Error" }
  /jobs/{id}/run:
    parameters: [$ref: "#/components/parameters/job"]
    post:
      operationId: runJob
      summary: Start a run beside the schedule
      responses:
        "202": { $ref: "#/components/responses/Run" }
        default: { $ref: "#/components/responses/Error" }
  /jobs/{id}/webhook-token:
    parameters: [$ref: "#/components/parameters/job"]
    post:
      operationId: newWebhookToken
      summary: Replace the token of a job that runs on webhook
      responses:
        "201": { description: Shown only this once, content: { application/json: { schema: { $ref: "#/components/schemas/Webhook" } } } }
        default: { $ref: "#/components/responses/Error" }

  /proposals:
    get:
      operationId: listProposals
      summary: List the proposals that wait for your jobs or, for an admin, for anyone's
      parameters:
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200": { description: A page, content: { application/json: { schema: { $ref: "#/components/schemas/ProposalList" } } } }
        default: { $ref: "#/components/responses/Error" }
  /proposals/{id}/activate:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      operationId: activateProposal
      summary: Do what was proposed
      responses:
        "200": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Error" }
  /proposals/{id}/discard:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      operationId: discardProposal
      summary: Drop a proposal, and its job if that was never active
      responses:
        "200": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Error" }

  /runs:
    get:
      operationId: listRuns
      summary: List the runs that you may see, newest first
      parameters:
        - { name: job, in: query, schema: { type: string } }
        - { name: outcome, in: query, description: "Problems are failed, missed and expired runs", schema: { type: string, enum: [reported, problems, open] } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200": { description: A page, content: { application/json: { schema: { $ref: "#/components/schemas/RunList" } } } }
        default: { $ref: "#/components/responses/Error" }
  /runs/{id}:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: getRun
      summary: Get a run with its report and tool calls
      responses:
        "200": { $ref: "#/components/responses/Run" }
        default: { $ref: "#/components/responses/Error" }
  /runs/{id}/cancel:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      operationId: cancelRun
      summary: End a run that has not finished
      responses:
        "200": { $ref: "#/components/responses/Run" }
        default: { $ref: "#/components/responses/Error" }
  /runs/{id}/send-again:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      operationId: sendAgain
      summary: Send a run's report once more, with no model call
      responses:
        "200": { $ref: "#/components/responses/Run" }
        default: { $ref: "#/components/responses/Error" }

  /runs/{id}/actions:
    parameters: [$ref: "#/components/parameters/id"]
    get:
      operationId: listActions
      summary: List the writes and questions of a run of yours, in order
      responses:
        "200": { description: All of them, content: { application/json: { schema: { $ref: "#/components/schemas/ActionList" } } } }
        default: { $ref: "#/components/responses/Error" }
  /actions/{id}/approve:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      operationId: approveAction
      summary: Let a waiting run make exactly this call
      responses:
        "204": { description: The run goes on }
        default: { $ref: "#/components/responses/Error" }
  /actions/{id}/deny:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      operationId: denyAction
      summary: Tell a waiting run that it may not make this call
      responses:
        "204": { description: The run goes on }
        default: { $ref: "#/components/responses/Error" }
  /actions/{id}/answer:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      operationId: answerAction
      summary: Answer a waiting run's question
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Answer" } } } }
      responses:
        "204": { description: The run goes on }
        default: { $ref: "#/components/responses/Error" }
  /actions/{id}/settle:
    parameters: [$ref: "#/components/parameters/id"]
    post:
      operationId: settleAction
      summary: Say what came of a write whose result is unknown
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Settlement" } } } }
      responses:
        "204": { description: Recorded. Nothing is sent }
        default: { $ref: "#/components/responses/Error" }

  /files:
    get:
      operationId: listFiles
      summary: List your files, newest first
      parameters:
        - { name: folder, in: query, description: Only those in this folder or below it, schema: { type: string } }
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/after"
      responses:
        "200": { description: A page, content: { application/json: { schema: { $ref: "#/components/schemas/FileList" } } } }
        default: { $ref: "#/components/responses/Error" }
  /files/{path}:
    parameters:
      - { name: path, in: path, required: true, description: "Folders and name. Its slashes may be escaped or not", schema: { type: string } }
    get:
      operationId: getFile
      summary: Download one of your files
      responses:
        "200": { description: Its bytes, content: { application/octet-stream: {} } }
        default: { $ref: "#/components/responses/Error" }
    put:
      operationId: putFile
      summary: Store a file, by default of up to 20 MB, in place of the one at that path
      parameters:
        - { name: keepBoth, in: query, description: "Replace nothing, and call the new file \"name (2)\" if need be", schema: { type: boolean } }
      requestBody: { content: { application/octet-stream: {} } }
      responses:
        "200": { description: The file as it is stored, content: { application/json: { schema: { $ref: "#/components/schemas/File" } } } }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deleteFile
      summary: Delete one of your files. Reports that attached it keep their copy
      responses:
        "204": { description: It is deleted }
        default: { $ref: "#/components/responses/Error" }

components:
  securitySchemes:
    token: { type: http, scheme: bearer }
  parameters:
    job: { name: id, in: path, required: true, description: "A job's id, or the name of one of your own", schema: { type: string } }
    id: { name: id, in: path, required: true, schema: { type: integer } }
    limit: { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 200, default: 50 } }
    after: { name: after, in: query, description: The next of the page before, schema: { type: string } }
  responses:
    Job: { description: The job as it is stored, content: { application/json: { schema: { $ref: "#/components/schemas/Job" } } } }
    Run: { description: The run, content: { application/json: { schema: { $ref: "#/components/schemas/Run" } } } }
    Error: { description: Nothing was changed, content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } } }

  schemas:
    Error:
      type: object
      required: [error]
      properties:
        error: { type: string }
        field: { type: string, description: The field or parameter that is wrong }
    JobState: { type: string, enum: [active, paused, proposed, stopped, ended, removed] }
    Kind: { type: string, enum: [reminder, task, watch] }
    RunState: { type: string, enum: [queued, running, waiting, reported, quiet, skipped, missed, failed, cancelled, expired] }

    Spec:
      type: object
      description: What a person asks for, in the job file's names.
      properties:
        name: { type: string, description: "By default the start of its text, and up to 80 characters" }
        schedule: { type: string, examples: [weekdays 09:00, every 2h, in 20 minutes, on webhook] }
        timezone: { type: string, description: "An IANA zone. By default yours, or else the instance's" }
        hours: { type: string, description: The hours of the day in which it may run, examples: [5-21] }
        until: { type: string, description: When it ends }
        times: { type: integer, description: After how many runs it ends }
        stopWhen: { type: string, description: A condition on which the model ends it }
        catchUp: { type: boolean, default: true, description: Whether the latest time that downtime missed is run }
        message: { type: string, description: "Makes it a reminder. By default up to 4,000 characters" }
        repeatUntilDone: { type: boolean }
        repeatEvery: { type: string, default: 15m }
        prompt: { type: string, description: "Makes it a task, or says what to do with a watch's change. By default up to 4,000 characters" }
        quiet: { type: boolean, description: A task that reports only what is new }
        model: { type: string, description: "provider/model, or a model of the default provider" }
        assistant: { type: string }
        connections: { type: array, items: { type: string } }
        mode: { type: string, enum: [observe, propose, operate], default: observe }
        grants: { type: array, items: { type: string }, description: Write tools that it may use unasked, examples: [[tracker/open_draft repository=acme/site]] }
        criteria: { type: string, description: What a separate model call checks each run against }
        watch: { type: string, description: The address of a page or feed or of JSON }
        select: { type: string, description: A CSS selector or a jq filter }
        check: { type: string, description: "A shell command or, with bridge, the name of one of its checks" }
        bridge: { type: string }
        notifyChannelId: { type: string, description: A shared place to report to, examples: ["slack:C012AB3CD", "telegram:-100123"] }
        thread: { type: string, description: A fixed topic or thread there }
        plain: { type: boolean, description: Leaves the name off its reports }
        inbox: { type: boolean, description: Its reports also wait in the inbox }
        conversationSessionId: { type: string, description: The conversation under which it is filed }
        scope: { type: string, enum: [personal, instance], default: personal }
        visibility: { type: string, enum: [private, admins, everyone], default: private }
    NewJob:
      type: object
      allOf: [$ref: "#/components/schemas/Spec"]
      required: [schedule]
      properties:
        enabled: { type: boolean, default: true }
    JobPatch:
      type: object
      allOf: [$ref: "#/components/schemas/Spec"]
      properties:
        revision: { type: integer, description: The one that you last saw. Needed beside any field of Spec }
        enabled: { type: boolean }
        resumeAt: { type: string, description: Pauses it until then, examples: [monday 09:00] }
    Job:
      type: object
      allOf: [$ref: "#/components/schemas/Spec"]
      required: [id, owner, schedule, state, revision, kind, description, runCount, createdAt]
      properties:
        id: { type: string }
        owner: { type: string, examples: ["telegram:100"] }
        state: { $ref: "#/components/schemas/JobState" }
        reason: { type: string, description: Why it is not active }
        nextRun: { type: string, format: date-time }
        resumeAt: { type: string, format: date-time }
        timesRun: { type: integer, description: How many of its times are used }
        revision: { type: integer }
        kind: { $ref: "#/components/schemas/Kind" }
        description: { type: string, description: The schedule in words }
        hidden: { type: boolean, description: "You may not read it, so of Spec it has only the timing" }
        runCount: { type: integer }
        lastRun: { type: string, format: date-time }
        lastState: { $ref: "#/components/schemas/RunState" }
        createdAt: { type: string, format: date-time }
        proposal: { type: integer, description: The proposal that this request made }
        notes: { type: array, items: { type: string }, description: Warnings about this request }
    JobList:
      type: object
      required: [jobs]
      properties:
        jobs: { type: array, items: { $ref: "#/components/schemas/Job" } }
        next: { type: string, description: Absent on the last page }
    Webhook:
      type: object
      properties:
        url: { type: string }
        token: { type: string }

    Proposal:
      type: object
      properties:
        id: { type: integer }
        wouldBe: { type: string, enum: [saved, changed, paused, resumed, removed], description: What activating it does to the job }
        reason: { type: string, description: Why it needs a press }
        mayActivate: { type: boolean }
        job: { $ref: "#/components/schemas/Job", description: With the Spec that it would have }
        createdAt: { type: string, format: date-time }
    ProposalList:
      type: object
      required: [proposals]
      properties:
        proposals: { type: array, items: { $ref: "#/components/schemas/Proposal" } }
        next: { type: string }

    Run:
      type: object
      required: [id, job, revision, cause, state, dueAt]
      properties:
        id: { type: integer }
        job: { type: string }
        jobName: { type: string }
        hidden: { type: boolean, description: "You may not read it, so it has only its state, times and tokens" }
        revision: { type: integer }
        cause: { type: string, enum: [schedule, manual, webhook, event, snooze, repeat] }
        state: { $ref: "#/components/schemas/RunState" }
        reason: { type: string }
        attempts: { type: integer }
        dueAt: { type: string, format: date-time }
        startedAt: { type: string, format: date-time }
        finishedAt: { type: string, format: date-time }
        expiresAt: { type: string, format: date-time, description: When it stops waiting }
        verdict: { type: string, enum: [verified, not verified] }
        verdictReason: { type: string }
        modelCalls: { type: integer }
        inputTokens: { type: integer }
        outputTokens: { type: integer }
        report: { type: string }
        data: { type: string, description: What the trigger brought. Not in lists }
        change: { type: string, description: What the watch or check saw. Not in lists }
        trace: { type: array, items: { $ref: "#/components/schemas/ToolCall" }, description: Not in lists }
        delivery: { $ref: "#/components/schemas/Delivery" }
    ToolCall:
      type: object
      properties:
        tool: { type: string }
        arguments: { type: string }
        result: { type: string }
    Delivery:
      type: object
      properties:
        state: { type: string, enum: [pending, delivered, undelivered, rejected] }
        sentAt: { type: string, format: date-time }
        error: { type: string }
        uncertain: { type: boolean, description: "An answer was lost, so it may have arrived twice" }
    RunList:
      type: object
      required: [runs]
      properties:
        runs: { type: array, items: { $ref: "#/components/schemas/Run" } }
        next: { type: string }

    Action:
      type: object
      properties:
        id: { type: integer }
        run: { type: integer }
        state: { type: string, enum: [asked, approved, denied, answered, lapsed, sent, done, not sent, unknown, happened, did not happen] }
        tool: { type: string, description: connection/tool. Absent for a question }
        arguments: { type: string, description: "JSON, exactly as it is or would be sent" }
        question: { type: string }
        result: { type: string, description: "The tool's result, or the answer" }
        createdAt: { type: string, format: date-time }
    ActionList:
      type: object
      required: [actions]
      properties:
        actions: { type: array, items: { $ref: "#/components/schemas/Action" } }
    Answer:
      type: object
      required: [answer]
      properties:
        answer: { type: string, maxLength: 4000 }
    Settlement:
      type: object
      required: [happened]
      properties:
        happened: { type: boolean }

    File:
      type: object
      required: [path, mediaType, size, sha256, addedAt]
      properties:
        path: { type: string }
        mediaType: { type: string }
        size: { type: integer, description: In bytes }
        sha256: { type: string }
        addedAt: { type: string, format: date-time, description: When this content last arrived }
    FileList:
      type: object
      required: [files]
      properties:
        files: { type: array, items: { $ref: "#/components/schemas/File" } }
        next: { type: string }
