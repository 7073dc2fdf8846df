FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
# Node 24 has SQLite built in, so nothing native is compiled or shipped.
RUN npm run build && npm prune --omit=dev --omit=optional --ignore-scripts

FROM node:24-bookworm-slim
ENV NODE_ENV=production
COPY --from=build /app/package.json /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
RUN ln -s /app/dist/apps/cli/src/main.js /usr/local/bin/outlive && install -d -o node -g node /var/lib/outlive
USER 1000:1000
WORKDIR /var/lib/outlive
EXPOSE 7411
# Not /readyz: a replica that is restarted while its journal is down loses the answers that it holds.
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:7411/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["outlive"]
CMD ["serve", "--config", "/etc/outlive/outlive.yaml"]
