import { Module } from '@nestjs/common';
import { ListOperationsHandler } from '@outlive/views';
import { InterventionsController } from './interventions.controller.js';
import { OperationsController } from './operations.controller.js';

@Module({ controllers: [OperationsController, InterventionsController], providers: [ListOperationsHandler] })
export class OperationsModule {}
