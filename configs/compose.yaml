# Errand on PostgreSQL. In this folder:
#
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 16)" >> .env
#   docker compose up --build --detach
#   docker compose exec errand errand login
#
# Any setting of errand.env can go in that .env too.
name: errand

services:
  errand:
    build: ..
    restart: unless-stopped
    init: true # reaps what checks and MCP servers leave behind
    stop_grace_period: 20s
    env_file: .env
    environment:
      ERRAND_DATABASE_URL: postgres://errand:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}@postgres/errand
    ports:
      - 127.0.0.1:8321:8321
    volumes:
      - data:/data # the secret key
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: errand
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=errand]
      interval: 2s
      retries: 30

volumes:
  data:
  postgres:
