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
COPY docker/install /tmp/
RUN bash /tmp/install && rm /tmp/install

ENV KAFKA_HOME=/opt/kafka
VOLUME /var/lib/kafka/data
# By number, so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 9092 9404
HEALTHCHECK --interval=2s --timeout=5s --start-period=60s --retries=5 CMD ["odradek-health"]
CMD ["odradek", "broker", "/etc/odradek/server.properties", "--env"]
