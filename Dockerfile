FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /errand ./cmd/errand

# Alpine has the certificates that HTTPS needs, and a shell for checks.
FROM alpine:3.22
RUN adduser -D -u 10001 errand && mkdir -m 700 /data && chown errand:errand /data
COPY --from=build /errand /usr/local/bin/errand
USER 10001:10001
WORKDIR /data
ENV ERRAND_DATA_DIR=/data ERRAND_LISTEN=0.0.0.0:8321
VOLUME /data
EXPOSE 8321
HEALTHCHECK --start-period=30s CMD ["wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8321/healthz"]
ENTRYPOINT ["errand"]
