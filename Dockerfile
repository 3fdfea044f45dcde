FROM node:22-bookworm-slim AS build
WORKDIR /opt/odradek
COPY package.json package-lock.json tsconfig.json ./
COPY packages packages
COPY scripts/build.js scripts/
RUN npm ci --ignore-scripts --no-audit --no-fund \
 && node scripts/build.js \
 && npm prune --omit=dev --ignore-scripts --no-audit --no-fund \
 && rm -rf node_modules/@odradek

FROM node:22-bookworm-slim
COPY --from=build /opt/odradek/package.json /opt/odradek/
COPY --from=build /opt/odradek/node_modules /opt/odradek/node_modules
COPY --from=build /opt/odradek/dist /opt/odradek/dist
COPY docker/server.properties /etc/odradek/
COPY docker/bin /usr/local/bin
# The links are where health checks written for other Kafka images look.
RUN cd /usr/local/bin \
 && ln -s /opt/odradek/dist/cli.js odradek \
 && chmod 755 odradek odradek-ready kafka-topics \
 && mkdir -p /opt/kafka/bin \
 && for link in kafka-topics.sh /usr/bin/kafka-topics /opt/kafka/bin/kafka-topics.sh; do \
      ln -s /usr/local/bin/kafka-topics $link; \
    done \
 && install -d -o node -g node /var/lib/kafka/data

# By number, so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 9092 9404
HEALTHCHECK --interval=2s --timeout=5s --start-period=60s --retries=5 CMD ["odradek-ready"]
CMD ["odradek", "broker", "/etc/odradek/server.properties", "--env"]
