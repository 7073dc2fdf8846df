import { Module } from '@nestjs/common';
import { GetProvenanceHandler, GetWorkProvenanceHandler } from './audit.queries.js';
import { ErasuresController } from './erasures.controller.js';
import { ProvenanceController } from './provenance.controller.js';
import { RestoreSweep } from './restore-sweep.js';

@Module({
  controllers: [ProvenanceController, ErasuresController],
  providers: [GetProvenanceHandler, GetWorkProvenanceHandler, RestoreSweep],
  exports: [RestoreSweep],
})
export class AuditModule {}
