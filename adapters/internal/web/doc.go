// Package web serves the dashboard and the HTTP API. It owns routes, forms, templates and the reviewer's token, and judges nothing.
//
// A request passes package httpguard, and is then read into a query. Pages and the API ask the same functions: package board for
// what is in the states, and package workspace to compile and check. A page renders the answer through html/template, and the API
// writes it as JSON, which openapi.json describes.
package web
