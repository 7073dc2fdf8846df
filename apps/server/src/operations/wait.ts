import type { Wait } from '@outlive/engine';
import type { FastifyReply } from 'fastify';
import { onClose } from '../http/on-close.js';
import type { WaitQuery } from './operation.dtos.js';

export const waitOf = ({ wait = 0, until }: WaitQuery, reply: FastifyReply): Wait => ({
  seconds: wait,
  untilSettled: until === 'settled',
  onHangUp: (release) => onClose(reply.raw, release),
});
