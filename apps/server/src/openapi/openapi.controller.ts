import { Controller, Get, type Type } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import type { JsonObject } from '@outlive/domain';
import { Open } from '../http/gate.js';
import { Documented } from './documented.js';
import { anyObject } from './schema.js';

@Controller()
export class OpenApiController {
  private document?: JsonObject;

  constructor(private readonly modules: ModulesContainer) {}

  @Get('openapi.json')
  @Open()
  @Documented({ id: 'getOpenApi', summary: 'This document', answers: { 200: ['OpenAPI 3.1.', anyObject] } })
  async read(): Promise<JsonObject> {
    const { openApiDocument } = await import('./document.js');
    const controllers = [...this.modules.values()].flatMap((module) => [...module.controllers.values()]);
    return (this.document ??= openApiDocument(controllers.map(({ metatype }) => metatype as Type)));
  }
}
