import { Module } from '@nestjs/common';
import { ListOperationsHandler } from '@outlive/views';
import { BulkController } from './bulk.controller.js';
import { ExportController } from './export.controller.js';
import { RightsController } from './rights.controller.js';
import { InterventionsController } from './interventions.controller.js';
import { OperationsController } from './operations.controller.js';

@Module({
  controllers: [OperationsController, InterventionsController, RightsController, BulkController, ExportController],
  providers: [ListOperationsHandler],
})
export class OperationsModule {}
