// Deletes what is left of some drafts, and the drafts themselves.
UNWIND $builds AS build
MATCH (node:Theme|Strategy|Role|Idea|Tag|Start|Answer|CotgraphHidden|CotgraphDraft|CotgraphIdeaSet|CotgraphQuotation
       {cotgraph_build: build})
DETACH DELETE node RETURN count(*) AS deleted
